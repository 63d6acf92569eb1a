"""What the subjects share: input guards, laws, log arithmetic, panels and results."""
