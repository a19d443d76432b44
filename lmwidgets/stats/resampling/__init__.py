"""Other samples that the data might have been: bootstrapped, simulated from the model, or shuffled."""
