/** Serves a broker over the Redis protocol. */
@NullMarked
package dev.millrace.server;

import org.jspecify.annotations.NullMarked;
