/** The broker that an application uses: a remote one, or one inside it. */
@NullMarked
package dev.millrace.spring.internal.connection;

import org.jspecify.annotations.NullMarked;
