"""What the pages, the API and the commands do with a project: review, score, import, export and back up."""
