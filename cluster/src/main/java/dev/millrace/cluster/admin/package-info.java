/** Looks at a cluster and changes it, from outside. */
@NullMarked
package dev.millrace.cluster.admin;

import org.jspecify.annotations.NullMarked;
