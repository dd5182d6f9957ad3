"""The pipeline's steps that draw on the project's campaigns.

The pipeline and the server never import each other, so they meet here. The imports are late,
because each command needs only one of these steps and should not wait for the others to load.
"""
