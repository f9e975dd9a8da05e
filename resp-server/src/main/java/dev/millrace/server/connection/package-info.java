/** Sockets: accepting them, running their commands and sending their output. */
@NullMarked
package dev.millrace.server.connection;

import org.jspecify.annotations.NullMarked;
