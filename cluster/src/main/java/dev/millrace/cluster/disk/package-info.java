/** Writes files durably, and keeps track of the space on the nodes' disks. */
@NullMarked
package dev.millrace.cluster.disk;

import org.jspecify.annotations.NullMarked;
