/** Threads, retries and the logging of failures, which workers and listeners share. */
@NullMarked
package dev.millrace.client.internal.support;

import org.jspecify.annotations.NullMarked;
