/** The {@code millrace-jobs} command line, built on the client's public API. */
@NullMarked
package dev.millrace.client.cli;

import org.jspecify.annotations.NullMarked;
