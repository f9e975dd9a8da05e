/** What the engine keeps for each client, and the way of the client's output. */
@NullMarked
package dev.millrace.broker.internal.session;

import org.jspecify.annotations.NullMarked;
