/** The commands on hashes, and on the deadlines of their fields. */
@NullMarked
package dev.millrace.broker.internal.handler.hash;

import org.jspecify.annotations.NullMarked;
