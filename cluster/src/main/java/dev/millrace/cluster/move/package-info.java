/** Moves slots between shards. */
@NullMarked
package dev.millrace.cluster.move;

import org.jspecify.annotations.NullMarked;
