/** The program millrace-cluster. */
@NullMarked
package dev.millrace.server.cluster.cli;

import org.jspecify.annotations.NullMarked;
