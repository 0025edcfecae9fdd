"""What every producer of edits shares: proposals, judges, evidence, guards and the choice."""
