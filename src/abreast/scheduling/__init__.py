"""What jobs ask of Slurm."""
