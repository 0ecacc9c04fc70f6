"""Other tools' label files, all to and from one type: `dataset.Dataset`.

`reading.read_labels` recognises and reads any of them, and `writing` writes them.
"""
