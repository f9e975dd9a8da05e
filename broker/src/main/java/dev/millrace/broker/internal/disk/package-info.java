/**
 * What every kind of storage on local disk shares: file operations, checksummed frames, the
 * snapshot file and the rule for when one is due, directory locks, and the reserve of disk space.
 */
@NullMarked
package dev.millrace.broker.internal.disk;

import org.jspecify.annotations.NullMarked;
