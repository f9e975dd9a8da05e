/** Looks at a cluster and changes it, from outside. */
@NullMarked
package dev.millrace.server.cluster.admin;

import org.jspecify.annotations.NullMarked;
