/** How a client hands its commands to a transactional outbox, such as the Spring Boot starter's. */
@NullMarked
package dev.millrace.client.internal.outbox;

import org.jspecify.annotations.NullMarked;
