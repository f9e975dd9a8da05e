/** Takes published messages to the subscribers of other replicas. */
@NullMarked
package dev.millrace.cluster.bus;

import org.jspecify.annotations.NullMarked;
