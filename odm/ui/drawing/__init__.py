"""What all figures and components share: colours, safe text and scripts."""
