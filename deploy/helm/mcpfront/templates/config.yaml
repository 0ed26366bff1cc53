{{ include "mcpfront.configObjects" (list $ "frontend" "-config" (include "mcpfront.config" .) .Values.files) }}
