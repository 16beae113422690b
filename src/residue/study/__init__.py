"""The paper's study: its config, plan, jobs, estimates and report."""
