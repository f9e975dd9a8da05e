/** Carries byte strings of any size between nodes, in chunks of a bounded size. */
@NullMarked
package dev.millrace.cluster.chunking;

import org.jspecify.annotations.NullMarked;
