/** The program millrace-cluster. */
@NullMarked
package dev.millrace.cluster.cli;

import org.jspecify.annotations.NullMarked;
