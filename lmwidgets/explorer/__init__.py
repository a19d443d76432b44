"""The live explorer: its state, the actions that change it, the views of it, and the widget that shows them."""
