// Defines the stack that holds one value for each open group.
//
// An array with a computed index lives in slow scratch memory. So a shallow stack shifts its values instead,
// which keeps them in registers.

#ifdef DEEP_GROUPS
#define STACK_SIZE MAX_DEPTH
#define stack_push(stack, depth, value) stack[depth] = value;
#define stack_pop(stack, depth, result) result = stack[depth];
#else
#define STACK_SIZE 2
#define stack_push(stack, depth, value) { stack[1] = stack[0]; stack[0] = value; }
#define stack_pop(stack, depth, result) { result = stack[0]; stack[0] = stack[1]; }
#endif
