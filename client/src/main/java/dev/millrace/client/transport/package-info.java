/**
 * Carries commands to a broker in this JVM, across the network or in a cluster. It knows nothing of
 * jobs.
 */
@NullMarked
package dev.millrace.client.transport;

import org.jspecify.annotations.NullMarked;
