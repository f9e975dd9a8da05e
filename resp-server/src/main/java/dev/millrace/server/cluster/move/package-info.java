/** Moves slots between shards. */
@NullMarked
package dev.millrace.server.cluster.move;

import org.jspecify.annotations.NullMarked;
