"""TextFooler and BAE on our own engine. `textattack.recipes` has their config keys."""
