"""From bytes to objects: files, folders, standard input and the live API."""
