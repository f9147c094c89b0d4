// The distance along each ray from the origin to the nearest sphere, or to a far wall.
struct Sphere { float3 centre; float radius; };
struct Ray { float3 origin, direction; };

bool hits(const struct Ray *ray, struct Sphere sphere, float *at) {
    float3 offset = sphere.centre - ray->origin, normal = cross(offset, ray->direction);
    float inside = sphere.radius * sphere.radius - dot(normal, normal);
    *at = dot(offset, ray->direction) - sqrt(fmax(inside, 0.0f));
    return inside > 0 && *at > 0;
}

kernel void raycast(global const struct Sphere *spheres, int count, global float *depth) {
    float2 pixel = (float2)(get_global_id(0), get_global_id(1)) / (float)get_global_size(0) - 0.5f;
    struct Ray ray = {.direction = normalize((float3)(pixel, 1))};
    float nearest = 100, at;
    for (int i = 0; i < count; i++) {
        if (hits(&ray, spheres[i], &at)) nearest = min(nearest, at);
    }
    depth[get_global_id(1) * get_global_size(0) + get_global_id(0)] = nearest;
}
