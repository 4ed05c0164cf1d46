# Prints the rows of a table of 8 x 8 images side by side.
BEGIN { FS = "," }
NR > 1 { for (i = 0; i < 64; i++) lines[int(i / 8)] = lines[int(i / 8)] ($(i + 1) >= 8 ? "#" : ".") (i % 8 == 7 ? "  " : "") }
END { for (i = 0; i < 8; i++) print lines[i] }
