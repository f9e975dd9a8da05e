/** A process that hosts replicas, and keeps itself in step with the catalog. */
@NullMarked
package dev.millrace.cluster.node;

import org.jspecify.annotations.NullMarked;
