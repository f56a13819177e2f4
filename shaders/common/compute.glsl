// Numbers the invocations of a compute pass, which the device may split into several dispatches.

layout(local_size_x = 64) in;

uniform int u_first_invocation;

int invocation()
{
  return u_first_invocation + int(gl_GlobalInvocationID.x);
}
