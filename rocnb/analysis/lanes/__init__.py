"""What each lane of a wave does: a few waves of a launch are run, as far as addresses need."""
