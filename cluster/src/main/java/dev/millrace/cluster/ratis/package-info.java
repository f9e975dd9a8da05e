/** Works around Ratis. */
@NullMarked
package dev.millrace.cluster.ratis;

import org.jspecify.annotations.NullMarked;
