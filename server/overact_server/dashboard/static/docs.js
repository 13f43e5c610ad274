const domNode = document.getElementById("swagger");
SwaggerUIBundle({ domNode, url: domNode.dataset.url, validatorUrl: null, deepLinking: true });
