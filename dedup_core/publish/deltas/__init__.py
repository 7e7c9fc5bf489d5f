"""Read a delta version as if it were a full one.

A *delta version* stands on a full one, its *base*. It holds a *working set*: every record that was changed since the
base, and every record that a chain of likely pairs or decisions ties to one of those. No other record's entity can
differ from the base's. So each table of the version is the base's, with the working set's rows spliced in for those
that it stands for.
"""
