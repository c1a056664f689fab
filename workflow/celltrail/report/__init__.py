"""The HTML reports. The pages' own markup, style and scripts are in assets/."""
