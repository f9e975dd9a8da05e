/**
 * A shard's part in an import or a backup, and the messages that {@code millrace-cluster} sends it.
 */
@NullMarked
package dev.millrace.cluster.transfer;

import org.jspecify.annotations.NullMarked;
