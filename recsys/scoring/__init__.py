"""What a trained model is: something that scores items for people."""
