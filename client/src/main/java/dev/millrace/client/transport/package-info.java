/** Carries commands to a broker, in this JVM or over the network. It knows nothing of jobs. */
@NullMarked
package dev.millrace.client.transport;

import org.jspecify.annotations.NullMarked;
