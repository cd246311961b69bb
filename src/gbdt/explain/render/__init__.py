"""From blocks and shapes to text, HTML, SVG and matplotlib. Users' text is escaped here and only here."""
