/** The Redis protocol's bytes: requests in, replies out. */
@NullMarked
package dev.millrace.server.codec;

import org.jspecify.annotations.NullMarked;
