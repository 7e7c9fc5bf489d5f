"""Versions, decisions and exports. docs/store.md has the files that a user backs up; format 2 also has these:

    versions/copies/, decisions/copies/, additions/copies/
                                 A second copy of each manifest and entry
    versions/held.json           A version that waits for approval. Its labels wait beside it
    versions/compacted.json      How far compaction has come. It only saves time
    decisions/checkpoint.json    A copy of the log's first entries, which saves requests. Replaced every 16 entries
    artifacts/STAGE/HASH/pack-*  On S3, an artifact's small files
    artifacts/scratch/           What a running stage shuffles between its tasks. Removed when it ends, or by `prune`
    checks/00000001.json         A version's spot check, by row number
    exports/FILE.json            The hash of an exported file
    erasure.json                 The records of an erasure that has not ended
    runs/NAME/                   The lease of a running job

`versions.Version` has the keys of a manifest, and `decision_log.Entry` those of a decision. A reader passes over keys
that it does not know.
"""
