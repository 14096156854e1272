// Empty: naga includes this header, but needs only what metal_stdlib declares.
