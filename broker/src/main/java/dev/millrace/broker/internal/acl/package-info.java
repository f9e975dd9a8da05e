/** Users, their rules, and the file that holds them. */
@NullMarked
package dev.millrace.broker.internal.acl;

import org.jspecify.annotations.NullMarked;
