"""What a user has taught: rules, mishearings, house style and words, as producers, evidence and guards."""
