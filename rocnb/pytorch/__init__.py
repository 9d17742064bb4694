"""What rocnb knows of PyTorch, alike for live profiles and opened traces. It never imports it."""
