"""What every layer needs: errors, stored files, settings, progress, the hub and devices."""
