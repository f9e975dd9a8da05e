/**
 * What a broker knows of the cluster that it is a replica in, and how it routes commands by that.
 */
@NullMarked
package dev.millrace.broker.internal.cluster;

import org.jspecify.annotations.NullMarked;
