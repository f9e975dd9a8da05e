/**
 * Expiry routes, which turn expiring keys into jobs. They use queues, and queues know nothing of
 * them.
 */
@NullMarked
package dev.millrace.broker.internal.jobs.route;

import org.jspecify.annotations.NullMarked;
